# One process on SQLite:
#   BOT=/path/to/bot BOT_UID=$(id -u) docker compose -f deploy/compose.yaml up -d --build
name: walkon

services:
  bot:
    build:
      context: ..
      args:
        UID: ${BOT_UID:-1000}
        EXTRAS: ${EXTRAS:-postgres,mcp}
    restart: unless-stopped
    init: true
    # Running turns get 60 s to finish.
    stop_grace_period: 75s
    # In a container, localhost is the container. A model server on this machine is at host.docker.internal.
    extra_hosts:
      - host.docker.internal:host-gateway
    volumes:
      - ${BOT:?Set BOT to the absolute path of the bot folder}:/bot
      - state:/bot/.walkon
      - models:/home/walkon/.cache

volumes:
  state:
  models:
