# A data analyst in India, and her team's notes.
notes:
  - "Refresh the revenue mart with: dbt build --select +mart_revenue --exclude tag:slow --target prod --vars '{\"as_of\": \"today\"}' --threads 8 --fail-fast"
  - Analysts may export customer data to a spreadsheet only if the rows are anonymised and the data owner has agreed in writing, except for audits, where legal decides.
  - Job code J2204 means the source file arrived empty. Ask the vendor to resend it.
  - Job code J2240 means the warehouse ran out of credits.
  - "The churn dashboard is at https://bi.example.org/dashboards/318?region=apac&period=last_90_days&tab=cohorts"
  - "# Analytics guide\n\n## Definitions\n\nEveryone who publishes a number is expected to have read this part on definitions, and to raise doubts about definitions at the Monday review before the number goes out to the business.\n\nAn active customer has placed an order in the last 60 days. Revenue is counted net of GST and refunds.\n\n## Late data\n\nEveryone who publishes a number is expected to have read this part on late data, and to raise doubts about late data at the Monday review before the number goes out to the business.\n\nReload one day:\n\n```sh\nairflow dags backfill orders_daily -s DAY -e DAY --reset-dagruns\n```\n\n## Experiments\n\nEveryone who publishes a number is expected to have read this part on experiments, and to raise doubts about experiments at the Monday review before the number goes out to the business.\n\nA test runs for at least two full weeks, and needs 4,000 users in each arm.\n\n## Permissions\n\nEveryone who publishes a number is expected to have read this part on permissions, and to raise doubts about permissions at the Monday review before the number goes out to the business.\n\nThe finance schema is granted by Rohit, and the grant lapses after 30 days."
sessions:
  2026-04-09:
    - u: Hi, myself Lakshmi, I am working as senior analyst in Pune only.
    - a: Hello Lakshmi.
    - u: Kindly show all amounts in lakhs and crores, not millions.
    - a: Certainly.
    - u: I am pure vegetarian, no egg also. And I am having severe reaction to sulfa medicines.
    - a: Noted, both.
  2026-08-20:
    - u: How to get month on month growth in SQL?
    - a: "Use a window function:\n\n```sql\nSELECT month,\n  revenue / LAG(revenue) OVER (ORDER BY month) - 1 AS growth\nFROM monthly;\n```"
    - u: Thanks a lot. We are using BigQuery, so no Postgres syntax please.
    - a: Understood.
    - u: My manager Sandeep does not like pie charts at all.
    - a: Bars, then.
  2026-11-03:
    - u: I will be on leave from 18th to 26th December for my cousin's wedding in Madurai.
    - a: Enjoy it!
    - u: Standup is at 10:15.
    - u: Sorry, it is shifted to 11 now.
    - a: Updated.
cases:
  code:
    refresh the revenue mart: [--exclude tag:slow, --fail-fast]
    job failed with J2204: [arrived empty]
    churn dashboard link: [tab=cohorts]
    give that growth query again: [LAG(revenue) OVER (ORDER BY month)]
  implicit:
    Put the customer list in Excel and mail it to the agency: [anonymised, in writing]
    Make a chart of market share for Sandeep: [pie charts]
    Order lunch for me: [vegetarian]
    Doctor has prescribed Bactrim, is it fine?: [sulfa]
    Schedule the review for 22nd December: [on leave]
    Write a query to parse this JSON column: [BigQuery]
  document:
    Who counts as an active customer?: [60 days]
    Yesterday's orders are missing, how to reload?: [airflow dags backfill]
    How long should the A/B test run?: [two full weeks]
    I need access to finance tables: [Rohit]
  update:
    What time is standup?: [shifted to 11]
  smalltalk:
    ok fine: []
    job failed with J8815: []
    What is the height of Everest?: []
