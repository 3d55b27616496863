# The self-vs-other protocol at full size, for a 7B model on one GPU.
# Run it with: selfother run THIS_FILE -o FOLDER
# Its learning rate and steps are only a start. Find yours first, with: selfother pilot THIS_FILE
name: protocol
model:
  id: Qwen/Qwen2.5-7B-Instruct
  dtype: bfloat16
