# One container, on SQLite. Put API keys and tokens in .env beside this file.
name: yizhan

services:
  yizhan:
    build: ..
    image: yizhan:local
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: {driver: json-file, options: {max-size: 20m, max-file: "5"}}
    env_file: [{path: .env, required: false}]
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["data:/data"]

  # For QQ, with `--profile qq`. Yizhan reaches it at ws://napcat:3001.
  napcat:
    profiles: [qq]
    image: mlikiowa/napcat-docker:latest
    restart: unless-stopped
    ports: ["127.0.0.1:6099:6099"]
    volumes: ["napcat:/app/napcat/config", "qq:/app/.config/QQ"]

volumes:
  data:
  napcat:
  qq:
