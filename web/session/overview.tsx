import type { VNode } from 'preact'
import { counted } from '../../protocol/counted.ts'
import type { Header, Total } from '../../protocol/session/model.ts'
import { FactList } from '../space/fact-list.tsx'
import { formatTime } from '../ui/time.tsx'

const dollars = new Intl.NumberFormat(undefined, { style: 'currency', currency: 'USD', maximumFractionDigits: 4 })

/** What the Session cost, what it touched, and what was taken out of it. */
export function Overview({ header }: { header: Header }): VNode {
  const { project, createdAt, updatedAt, totals, artifacts, plans, redacted, leftOut } = header
  const facts = [
    ['Project', project],
    ['Started', createdAt && formatTime(createdAt)],
    ['Last active', updatedAt && formatTime(updatedAt)],
    ['Model requests', totals.requests.toLocaleString()],
    [
      'Before the fork',
      totals.inheritedRequests && `${counted(totals.inheritedRequests, 'request')}, not counted here`,
    ],
    ...plans.map(({ name, purpose }) => [`Plan (${purpose})`, name]),
    ...artifacts.map(({ kind, title, path }) => [`Artifact (${kind})`, `${title} · ${path}`]),
  ].filter((fact): fact is [string, string] => Boolean(fact[1]))
  const some = (count: number, what: string): string[] => (count ? [counted(count, what)] : [])
  const removals = [
    ['Redacted', ...some(redacted.secrets, 'secret'), ...some(redacted.homePaths, 'home path')],
    ['Left out', ...some(leftOut.images, 'image'), ...some(leftOut.systemPrompts, 'system prompt')],
  ].flatMap(([label, ...parts]) => (parts.length ? `${label}: ${parts.join(', ')}.` : []))
  return (
    <div class="stack overview">
      <dl class="totals">
        <Figure
          label={totals.isCostEstimated ? 'Cost at list price' : 'Cost'}
          total={totals.cost}
          format={dollars.format}
        />
        <Figure label="Input tokens" total={totals.input} />
        <Figure label="Output tokens" total={totals.output} />
        <Figure label="Cache read" total={totals.cacheRead} />
        <Figure label="Cache write" total={totals.cacheWrite} />
      </dl>
      <FactList facts={facts} />
      {removals.length > 0 && <p class="hint">{removals.join(' ')}</p>}
    </div>
  )
}

interface FigureProps {
  label: string
  total: Total
  format?(value: number): string
}

function Figure({ label, total: { sum, missing }, format = (value) => value.toLocaleString() }: FigureProps): VNode {
  return (
    <div>
      <dt class="hint">{label}</dt>
      <dd>{sum === null ? 'Unknown' : format(sum)}</dd>
      {sum !== null && missing > 0 && <dd class="hint">plus {missing} unknown</dd>}
    </div>
  )
}
