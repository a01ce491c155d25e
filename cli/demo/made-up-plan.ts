// This Plan is model-composed, like all that the demo shows.

export const madeUpPlanId = '5f0c3a52-7c1e-4c58-9d0b-6a1f0e3b2c41'

export const firstRevision = `---
planId: ${madeUpPlanId}
classification: FEATURE
complexity: MEDIUM
affectedPaths:
  - src/webhooks/deliver.ts
  - db/migrations/
---

# Made-up Plan: queue our webhooks

Today we call each customer's webhook inside the request that caused it. A slow endpoint holds our response, and a
deploy in the middle of a call loses the event. This Plan puts deliveries in a table and sends them from a worker.

## Goals

- No event is lost across a deploy or a crash.
- A slow endpoint never delays checkout.
- Customers can see and replay failed deliveries.

## Design

The request writes the order and its event in **one transaction**. A worker claims due rows, calls the endpoint, and
retries a failure five times, a minute apart.

\`\`\`mermaid
flowchart LR
  API[Checkout API] --> Table[(deliveries)] --> Worker --> Endpoint[Customer endpoint]
  Worker -. retry .-> Table
\`\`\`

\`\`\`sql
-- Workers never wait for each other.
select id, payload from deliveries
where due_at <= now() order by due_at
limit 50 for update skip locked;
\`\`\`

## Limits

| Setting | Value | Why |
|---|--:|---|
| Timeout | 10 s | The slowest healthy endpoint takes 6 s |
| Workers | 4 | Twice today's peak |
| Kept for | 30 days | Matches the support policy |

## Steps

- [x] Add the \`deliveries\` table
- [ ] Write events in the checkout transaction
- [ ] Run the worker behind a flag
- [ ] Remove the inline call
`

export const secondRevision = `${firstRevision.replace('five times, a minute apart', 'for a day, doubling the pause each time')}
## Risks

Delivery becomes at-least-once, so a customer can get an event twice. Each event carries a stable id.
`
