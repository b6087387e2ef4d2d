site_name: Yizhan 驿站
strict: true
use_directory_urls: false
hooks: [scripts/manual/hooks.py]
extra_css: [reference/keys.css]
validation: {omitted_files: warn, absolute_links: warn, unrecognized_links: warn, anchors: warn}

theme:
  name: material
  font: false
  features: [navigation.tabs, navigation.sections, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: deep orange}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: deep orange}

plugins:
  # Chinese has no spaces, so each of its characters is indexed as a word.
  - search: {separator: '[\s\-.,，。、；：]+|(?=[\u4e00-\u9fff])|(?<=[\u4e00-\u9fff])'}

markdown_extensions:
  - attr_list
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The same anchors as a repository's viewer makes, in Chinese too.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - README.md
      - start.md
      - Guides: [guides/helpdesk.md, guides/personal.md, guides/group.md]
      - troubleshooting.md
      - glossary.md
  - Features:
      - Documents: [knowledge.md, formats.md, sources.md, search.md]
      - Conversation: [handoff.md, rules.md, groups.md, rehearsal.md]
      - Personal: [reminders.md, memory.md]
      - Agent: [tools.md, mcp.md, office.md, workflows.md, sensors.md]
  - Channels:
      - channels/README.md
      - channels/dingtalk.md
      - channels/feishu.md
      - channels/wecom.md
      - channels/wechat.md
      - channels/qq.md
      - channels/telegram.md
      - channels/slack.md
      - channels/discord.md
      - channels/matrix.md
      - channels/email.md
      - channels/widget.md
  - Run:
      - configuration.md
      - models.md
      - console.md
      - people.md
      - operations.md
      - cluster.md
      - limits.md
      - performance.md
      - SECURITY.md
      - CHANGELOG.md
  - Extend: [plugins.md, api.md, architecture.md, CONTRIBUTING.md]
  - Reference: [reference.md, reference/config.md, reference/commands.md, reference/api.md]
  - 中文:
      - zh/README.md
      - zh/start.md
      - 指南: [zh/guides/helpdesk.md, zh/guides/personal.md, zh/guides/group.md]
      - zh/troubleshooting.md
      - 接入平台:
          - zh/channels/dingtalk.md
          - zh/channels/feishu.md
          - zh/channels/wecom.md
          - zh/channels/wechat.md
          - zh/channels/qq.md
