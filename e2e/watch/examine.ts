import { createLaptop } from '../support/processes.ts'

/** Runs `planhouse doctor`. `problems` has the status of each check that is neither well nor skipped. */
export async function examine(env) {
  const { code, stdout, stderr } = await createLaptop(env).run('doctor', '--json')
  if (!stdout) throw new Error(stderr)
  const checks = Object.fromEntries(JSON.parse(stdout).checks.map(({ check, ...finding }) => [check, finding]))
  // These tell of the machine that runs the tests, or of a server that has only just begun.
  const { backup: _backup, disk: _disk, durability: _durability, ...ours } = checks
  const problems = Object.entries(ours)
    .filter(([, { status }]) => status === 'warning' || status === 'failure')
    .map(([check, { status }]) => [check, status])
  return { code, ...checks, problems: Object.fromEntries(problems) }
}
