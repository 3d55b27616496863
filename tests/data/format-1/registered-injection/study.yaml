model: {id: a/b}
injection: {experiments: [thoughts], concepts: 4, paraphrases: 2}
