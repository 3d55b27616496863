# The four concept-injection experiments, at a size that two CPU cores finish in half an hour.
# Run it with: selfother inject THIS_FILE -o FOLDER
name: injection
model:
  id: HuggingFaceTB/SmolLM2-360M-Instruct
injection:
  experiments: [thoughts, text, intent, control]
  concepts: 8
  paraphrases: 4
