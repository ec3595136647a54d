# A Biographer who records your memories, and a Resume Builder who walks on when one belongs on a resume.
default_persona: biographer

# This cast needs a model that can call tools.
# Any OpenAI-compatible server will do. Remove each # and the space after it from one of these.
# model:
#   base_url: http://localhost:11434/v1    # Ollama on this machine
#   name: llama3.2
#
# model:
#   base_url: https://api.openai.com/v1
#   name: gpt-4o-mini
#   api_key: ${OPENAI_API_KEY}             # read from .env
