import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect } from 'vitest'

/** A sample `workflow-metrics` folder. Its rows and its expected reports are model-composed. */
export function fixture(folderName) {
  const path = fileURLToPath(new URL(`../fixtures/${folderName}`, import.meta.url))
  const journals = readdirSync(path)
    .filter((folder) => /-[0-9a-f]{64}$/.test(folder))
    .map((folder) => {
      const lines = readFileSync(join(path, folder, 'metrics.jsonl'), 'utf8').split('\n')
      return { folder, name: folder.slice(0, -65), tornTail: lines.pop() !== '', lines: lines.map(parsed) }
    })
  const expected = JSON.parse(readFileSync(join(path, 'expected.json'), 'utf8'))
  for (const { total, projects } of Object.values(expected)) [total, ...Object.values(projects)].forEach(markCollected)
  return { path, journals, expected }
}

/** The files follow wld, for which an idle day is not yet collected. Once a collector has read a journal, none is. */
function markCollected({ daily, coverage }) {
  delete coverage.gapDays.not_yet_collected
  for (const day of daily) {
    day.gaps = day.gaps.filter((reason) => reason !== 'not_yet_collected')
    if (day.gaps.length === 0) day.tokens = day.knownTokens
  }
}

function parsed(line) {
  try {
    return JSON.parse(line)
  } catch {
    return line
  }
}

/** The same value, in which a cost matches any number within 1e-9. */
export function withLooseCosts(value) {
  if (typeof value === 'number') return Number.isInteger(value) ? value : expect.closeTo(value, 9)
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(withLooseCosts)
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, withLooseCosts(part)]))
}

const keysOfSpend = new Set(['spend', 'spendUsd', 'subscriptionUsd', 'sources', 'source'])

/** Leaves only the figures that wld's own rules define. Spend also needs prices. */
export function withoutSpend(figures) {
  return JSON.parse(JSON.stringify(figures, (key, value) => (keysOfSpend.has(key) ? undefined : value)))
}

export function expectReport(report, { timeZone, period, total, projects }) {
  const figuresOf = ({ name, person, recordedFrom, unfinished, ...figures }) => withoutSpend(figures)
  expect(report).toMatchObject({ timeZone, period })
  expect(figuresOf(report.total)).toEqual(withLooseCosts(total))
  expect(Object.values(report.projects).map((project) => [project.name, figuresOf(project)])).toEqual(
    Object.entries(projects).map(([folder, figures]) => [folder.slice(0, -65), withLooseCosts(figures)]),
  )
}
