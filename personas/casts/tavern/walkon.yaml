# The Crooked Lantern: an innkeeper and a bard, for a channel that members play in together.
default_persona: grimbold

# In a scene the characters need no mention. Name your own channel here,
# or type `/walkon-admin listen scene` in it.
channels:
  "#tavern": {listen: scene}
  "#terminal": {listen: scene}             # for `walkon chat`

# Without a model the characters have only a few fixed lines.
# Any OpenAI-compatible server will do. Remove each # and the space after it from one of these.
# model:
#   base_url: http://localhost:11434/v1    # Ollama on this machine
#   name: llama3.2
#
# model:
#   base_url: https://api.openai.com/v1
#   name: gpt-4o-mini
#   api_key: ${OPENAI_API_KEY}             # read from .env
