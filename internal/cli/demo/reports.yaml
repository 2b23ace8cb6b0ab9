dashboards:
  - name: Demo sales
    description: Generated orders of a furniture shop.
    timeRange: last_30_days
    panels:
      - title: Revenue
        kind: number
        unit: €
        database: Demo sales
        query: |
          SELECT round(sum(amount) FILTER (WHERE day >= {{from}})), round(sum(amount) FILTER (WHERE day < {{from}}))
          FROM sales WHERE day >= {{previous_from}} AND day < {{to}}
      - title: Orders
        kind: number
        database: Demo sales
        query: |
          SELECT count(*) FILTER (WHERE day >= {{from}}), count(*) FILTER (WHERE day < {{from}})
          FROM sales WHERE day >= {{previous_from}} AND day < {{to}}
      - title: Revenue by day
        kind: line
        wide: true
        database: Demo sales
        query: SELECT day, sum(amount) AS revenue FROM sales WHERE day >= {{from}} AND day < {{to}} GROUP BY day ORDER BY day
      - title: Revenue by region
        kind: bar
        database: Demo sales
        query: SELECT region, sum(amount) AS revenue FROM sales WHERE day >= {{from}} AND day < {{to}} GROUP BY region ORDER BY 2 DESC
      - title: Products
        kind: table
        database: Demo sales
        query: SELECT product, sum(units) AS units, sum(amount) AS revenue FROM sales WHERE day >= {{from}} AND day < {{to}} GROUP BY product ORDER BY 3 DESC
  - name: Demo sales by region
    description: One region's orders.
    timeRange: last_7_days
    panels:
      - title: Revenue in the {{params.region}}
        kind: number
        unit: €
        database: Demo sales
        query: SELECT round(sum(amount)) FROM sales WHERE region = {{params.region}} AND day >= {{from}} AND day < {{to}}
      - title: Revenue by product
        kind: bar
        database: Demo sales
        query: SELECT product, sum(amount) AS revenue FROM sales WHERE region = {{params.region}} AND day >= {{from}} AND day < {{to}} GROUP BY product
      - title: Orders
        kind: table
        database: Demo sales
        query: SELECT day, channel, product, units, amount FROM sales WHERE region = {{params.region}} AND day >= {{from}} AND day < {{to}} ORDER BY day
flows:
  - name: Demo sales check
    description: Lists yesterday's revenue by region, on days with sales.
    steps:
      - key: regions
        action:
          sql:
            database: Demo sales
            query: SELECT region, round(sum(amount)) AS revenue FROM sales WHERE day = {{yesterday}} GROUP BY region ORDER BY 2 DESC
      - key: any_sales
        action:
          condition:
            expression: steps.regions.count > 0
      - key: best_sellers
        when: any_sales
        action:
          sql:
            database: Demo sales
            query: SELECT product, sum(units) AS units FROM sales WHERE day = {{yesterday}} AND region = {{steps.regions.rows.0.region}} GROUP BY product ORDER BY 2 DESC
    result: |
      # Sales on {{yesterday}}

      {{steps.regions.rows}}

      ## Best sellers in {{steps.regions.rows.0.region}}

      {{steps.best_sellers.rows}}
schedules:
  - name: "Demo: a report for each region"
    description: Each report's page has its workbook and its PDF. Add a notification to mail them.
    tags: [demo]
    titleTemplate: Sales in the {{params.region}}
    trigger:
      cron:
        expression: 0 8 * * 1
    target:
      dashboard: Demo sales by region
    audience:
      database: Demo sales
      query: SELECT DISTINCT region FROM sales ORDER BY region
  - name: "Demo: weekly dashboard"
    tags: [demo]
    trigger:
      cron:
        expression: 0 8 * * 1
    target:
      dashboard: Demo sales
  - name: "Demo: sales check"
    tags: [demo]
    trigger:
      cron:
        expression: 30 8 * * *
    target:
      flow: Demo sales check
