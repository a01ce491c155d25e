import type { ReportQuery } from '../../../protocol/usage/report.ts'

/** The browser fetches the file by itself, so a long one goes straight to the disk. */
export function downloadCsv(list: 'report' | 'runs' | 'plans', { project = [], ...filters }: ReportQuery): void {
  const entries = [...Object.entries({ ...filters, format: 'csv' }), ...project.map((name) => ['project', name])]
  const href = `api/console/${list}?${new URLSearchParams(entries.filter(([, value]) => value))}`
  Object.assign(document.createElement('a'), { href, download: '' }).click()
}
