# An adviser on disability rights at work, in strict mode. The pages in knowledge/ are samples:
# replace them with your own policy and the law where you are before anyone relies on them.
default_persona: advocate

# With a model, strict mode has it check each message and each reply: three calls a turn.
# With none, the local filters run alone and answers are quoted from the documents.
# Any OpenAI-compatible server will do. Remove each # and the space after it from one of these.
# model:
#   base_url: http://localhost:11434/v1    # Ollama on this machine
#   name: llama3.2
#
# model:
#   base_url: https://api.openai.com/v1
#   name: gpt-4o-mini
#   api_key: ${OPENAI_API_KEY}             # read from .env

# Name help that your members can reach.
# crisis_reply: |
#   I'm glad you said something. If you are in danger now, please call your emergency number.
#   You can find someone to talk to at https://findahelpline.com.

# Tell staff of a cry for help.
# staff: {channel: C0456EFGH, notify: S0789IJKL}

safety:
  mask_contacts: true    # e-mail addresses and phone numbers reach neither the model nor the database
  # alert_staff: true
