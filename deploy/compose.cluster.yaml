# PostgreSQL, and a process for each role. Put POSTGRES_PASSWORD (letters and digits) in .env beside this file.
name: yizhan-cluster

x-yizhan: &yizhan
  build: ..
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging: {driver: json-file, options: {max-size: 20m, max-file: "5"}}
  env_file: [{path: .env, required: false}]
  environment:
    DATABASE_URL: postgresql://yizhan:${POSTGRES_PASSWORD:?set it in deploy/.env}@postgres/yizhan
  volumes: ["data:/data"]
  depends_on:
    postgres: {condition: service_healthy}

# The image's own check asks the web server, which these do not run. They watch each other by heartbeats.
x-without-web: &without-web
  <<: *yizhan
  healthcheck: {disable: true}

services:
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: yizhan
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in deploy/.env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=yizhan]
      interval: 5s

  web:
    <<: *yizhan
    command: [run, --role, web]
    ports: ["127.0.0.1:8080:8080"]

  gateway:
    <<: *without-web
    command: [run, --role, gateway]
    deploy: {replicas: 2}

  worker:
    <<: *without-web
    command: [run, --role, worker]
    deploy: {replicas: 2}

  memory:
    <<: *without-web
    command: [run, --role, memory]

  napcat:
    extends: {file: compose.yaml, service: napcat}

volumes:
  data:
  postgres:
  napcat:
  qq:
