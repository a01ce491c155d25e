import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from './cleanup.ts'
import type { Environment } from './server.ts'

/** A command that runs with `env` notes its largest resident size, which `megabytes` gives once it has ended. */
export function watchPeak(): { env: Environment; megabytes(): number } {
  const file = join(tempFolder(), 'peak')
  const onExit = `import { writeFileSync } from 'node:fs'
    process.on('exit', () => writeFileSync(${JSON.stringify(file)}, String(process.resourceUsage().maxRSS)))`
  return {
    env: { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(onExit)}` },
    megabytes: () => (Number(readFileSync(file, 'utf8')) * 1024) / 1e6,
  }
}
