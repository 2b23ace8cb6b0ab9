agents:
  - name: Demo sales analyst
    model: MODEL
    instructions: You analyse a furniture shop's sales. Query the database for every figure, draw one chart, and write at most 150 words.
    databases: [Demo sales]
    charts: true
schedules:
  - name: "Demo: yesterday's sales"
    tags: [demo]
    prompt: Analyse the sales of {{yesterday}} against the same weekday a week earlier. What changed most, by region and by product?
    trigger:
      cron:
        expression: 0 9 * * 1-5
    target:
      agent: Demo sales analyst
