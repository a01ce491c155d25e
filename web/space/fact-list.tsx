import type { VNode } from 'preact'

export function FactList({ facts }: { facts: [name: string, value: string][] }): VNode | null {
  if (facts.length === 0) return null
  return (
    <dl class="facts">
      {facts.map(([name, value], index) => (
        <div key={index}>
          <dt>{name}</dt>
          <dd dir="auto">{value}</dd>
        </div>
      ))}
    </dl>
  )
}
