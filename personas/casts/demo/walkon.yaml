# The bot's settings. Edits apply while it runs, and `walkon check` tests them.

# Who answers where no other persona is bound: the name of a file in personas/.
default_persona: desk

# With no model, answers are quoted from the documents.
# Any OpenAI-compatible server will do. Remove each # and the space after it from one of these.
# model:
#   base_url: http://localhost:11434/v1    # Ollama on this machine
#   name: llama3.2
#
# model:
#   base_url: https://api.openai.com/v1
#   name: gpt-4o-mini
#   api_key: ${OPENAI_API_KEY}             # read from .env

# A persona for each channel, by id or "#name". /walkon-admin bind does the same from chat.
# channels:
#   "#people": hr
#   "#it-help": {persona: it, listen: all, on_unknown: offer}

# Where "Ask a person" goes, and which role or group is notified.
# staff: {channel: C0456EFGH, notify: S0789IJKL}

# Past this, answers are quoted from the documents until the next day.
# budgets:
#   tokens_per_workspace_per_day: 500000
