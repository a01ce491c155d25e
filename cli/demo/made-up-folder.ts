const box = (x: number, label: string): string =>
  `<rect x="${x}" y="20" width="140" height="60" rx="8" fill="#e3f1ef" stroke="#1c6660"/>` +
  `<text x="${x + 70}" y="56" text-anchor="middle" fill="#22211e">${label}</text>`

const arrow = (x: number): string =>
  `<path d="M${x} 50h60l-8 -6m8 6l-8 6" fill="none" stroke="#8d897f" stroke-width="2"/>`

/** A design in several files, by their paths. */
export const madeUpFolder = {
  'README.md': `# Made-up design: rate limits

<!-- Say why before how. The first two paragraphs go into the announcement. -->

One customer's import can use up the whole API. Each key gets a bucket of tokens, and each request takes one.

![A request passes the limiter before it reaches the API](images/flow.svg)

> [!WARNING]
> Clients that retry at once will be refused again. See [the rollout](rollout.md#stages).

The [algorithm](algorithm.md) needs ~one timer~ no timer, and no new database.
`,
  'algorithm.md': `# Algorithm

A bucket holds at most $b$ tokens and gains $r$ each second. After $t$ idle seconds it holds

$$
\\min(b,\\ n + r t)
$$

<details>
<summary>Why not a fixed window?</summary>

A client could send twice its limit across the edge of two windows.

</details>
`,
  'rollout.md': `# Rollout

## Stages

<table>
  <tr><th>Stage</th><th>Who</th><th>Over the limit</th></tr>
  <tr><td>1</td><td rowspan="2">The $5 and $10 plans</td><td>Logged</td></tr>
  <tr><td>2</td><td>Refused with <code>429</code></td></tr>
</table>

To stop a stage, press <kbd>Pause</kbd> on the flag. Then go [back to the overview](README.md).
`,
  'images/flow.svg': `<svg xmlns="http://www.w3.org/2000/svg" width="580" height="100" viewBox="0 0 580 100" font-family="sans-serif">
${box(1, 'Client')}${arrow(150)}${box(220, 'Limiter')}${arrow(369)}${box(439, 'API')}
</svg>
`,
}
