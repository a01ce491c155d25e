import { counted } from '../../protocol/counted.ts'
import type { Output } from '../terminal.ts'

const checkTitles = {
  database: 'Database',
  durability: 'Durability',
  disk: 'Disk',
  planStorage: 'Plan storage',
  backup: 'Backup',
  jobs: 'Jobs',
  publicUrl: 'Public URL',
  https: 'HTTPS',
  headers: 'Proxy headers',
  buffering: 'Live updates',
  bodyLimit: 'Body limit',
  addresses: 'Client addresses',
  exporters: 'Exporters',
  devices: 'Laptops',
}
export type Check = keyof typeof checkTitles

export interface CheckFinding {
  status: 'ok' | 'warning' | 'failure' | 'skipped'
  message: string
  fix?: string
}

export type Findings = Partial<Record<Check, CheckFinding>>

export const ok = (message: string): CheckFinding => ({ status: 'ok', message })
export const skipped = (message: string): CheckFinding => ({ status: 'skipped', message })
export const warning = (message: string, fix: string): CheckFinding => ({ status: 'warning', message, fix })
export const failure = (message: string, fix: string): CheckFinding => ({ status: 'failure', message, fix })

/** Joins the problems of one check into one finding, which has the worst of their statuses. */
export function together(problems: CheckFinding[], otherwise: CheckFinding): CheckFinding {
  if (problems.length === 0) return otherwise
  const make = problems.some(({ status }) => status === 'failure') ? failure : warning
  return make(
    problems.map(({ message }) => message).join('\n'),
    [...new Set(problems.map(({ fix }) => fix))].join('\n'),
  )
}

const marks = { ok: 'ok', warning: 'WARN', failure: 'FAIL', skipped: '-' }

/** A check without a finding could not run, for a cause that another check reports. */
export function summarize(findings: Findings): Output {
  const checks = (Object.keys(checkTitles) as Check[]).map((check) => ({
    check,
    ...(findings[check] ?? skipped('Not checked, for the reason above.')),
  }))
  const lines = checks.map(({ check, status, message, fix }) => {
    const head = marks[status].padEnd(6) + checkTitles[check].padEnd(18)
    return head + (fix ? `${message}\nFix: ${fix}` : message).replaceAll('\n', `\n${' '.repeat(head.length)}`)
  })
  const count = (wanted: CheckFinding['status']): number => checks.filter(({ status }) => status === wanted).length
  const total = `${counted(count('failure'), 'failure')}, ${counted(count('warning'), 'warning')}.`
  const isSound = count('failure') === 0
  return { text: [...lines, '', total].join('\n'), json: { ok: isSound, checks }, exitCode: isSound ? 0 : 1 }
}
