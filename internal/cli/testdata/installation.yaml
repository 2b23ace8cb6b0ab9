groups:
  - name: Sales
pools:
  - name: Bots
providers:
  - name: Local
    kind: openai_compatible
    baseUrl: {env: SERVICE}
    apiKey: {env: KEY}
models:
  - name: large
    provider: Local
    everyone: false
    fallbackModel: small
  - name: small
    provider: Local
    inputPrice: 0.5
    outputPrice: 0
channels:
  - name: Team
    config: {slackBot: {botToken: {env: KEY}, channel: "#sales", apiUrl: {env: SERVICE}}}
  - name: Pager
    config: {pagerDuty: {routingKey: {env: KEY}}}
  - name: Hook
    config: {webhook: {url: {env: SERVICE}}}
  - name: Mail
    config: {email: {host: mail.example.com, port: 587, from: belfry@example.com, username: belfry, password: {env: KEY}}}
alertRoutes:
  - name: On call
    channel: Pager
    kinds: [run_failed]
    tag: prod
maintenanceWindows:
  - name: Sundays
    tag: db
    cron: 0 2 * * 0
    timeZone: Europe/Berlin
    duration: 2h
    hold: true
  - name: Move
    startAt: 2099-01-31T09:00:00+01:00
    duration: 1d
databases:
  - name: Shop
    url: {env: SHOP}
scripts:
  - name: Tidy
    source: echo tidy
variables:
  - name: STAGE
    value: {env: STAGE}
  - name: CRM
    value: {env: KEY}
    secret: true
    hosts: [crm.example.com]
    scripts: [Tidy]
mcpServers:
  - name: Notes
    command: notes --stdio
    pool: Bots
    secretNames: [CRM]
  - name: Tickets
    url: {env: SERVICE}
    token: {env: KEY}
schedules:
  - name: Refunds
    trigger: {cron: {expression: 0 9 1 1 *}}
    afterSchedules: [Ping]
    prompt: Explain {{news}}
    target:
      watch:
        source: {sql: {database: Shop, query: SELECT 1 AS n}}
        condition: rows[0].n > 20
        remindEvery: 2h
        then: {model: large}
  - name: Ping
    trigger: {cron: {expression: 0 8 1 1 *}}
    audience: {database: Shop, query: SELECT 'North' AS region}
    target: {handler: {name: http, config: {url: {env: SERVICE}}}}
grants:
  - name: model/large
    to:
      - {user: bo@example.com, access: read}
      - {group: Sales, access: read}
