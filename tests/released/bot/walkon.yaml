default_persona: it
model:
  base_url: ${MODEL_URL}
  name: fake
search:
  embedder: "off"
  reranker: "off"
staff:
  channel: STAFF
limits:
  messages_per_user_per_minute: 0
wording:
  approved_answer: Checked by the office.
