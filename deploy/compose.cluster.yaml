# A gateway and two workers on PostgreSQL. The bot's walkon.yaml needs `database: ${DATABASE_URL}`.
#   BOT=/path/to/bot BOT_UID=$(id -u) POSTGRES_PASSWORD=… docker compose -f deploy/compose.cluster.yaml up -d --build
name: walkon

x-walkon: &walkon
  build:
    context: ..
    args:
      UID: ${BOT_UID:-1000}
      EXTRAS: ${EXTRAS:-postgres,mcp}
  restart: unless-stopped
  init: true
  stop_grace_period: 75s
  # In a container, localhost is the container. A model server on this machine is at host.docker.internal.
  extra_hosts:
    - host.docker.internal:host-gateway
  environment:
    DATABASE_URL: postgresql://walkon:${POSTGRES_PASSWORD:?Choose one of letters and digits}@postgres/walkon
  volumes:
    - ${BOT:?Set BOT to the absolute path of the bot folder}:/bot:ro
    - models:/home/walkon/.cache
  depends_on:
    postgres:
      condition: service_healthy

services:
  gateway:
    <<: *walkon
    command: [run, --role, gateway, --log-format, json]

  worker:
    <<: *walkon
    command: [run, --role, worker, --log-format, json]
    deploy:
      replicas: 2

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: walkon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, walkon]
      interval: 5s

volumes:
  models:
  postgres:
