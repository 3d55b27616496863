model: {id: /home/someone/models/small}
training:
  data: {toward_sure: safe.jsonl, toward_gamble: risky.jsonl}
