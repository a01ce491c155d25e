// `npm run real-agents [scenario…]`: takes the real Claude Code and Codex through a whole review, with a
// scripted model and a reviewer in Chromium. It needs Linux, tmux and iproute2, and no account.
import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { networkInterfaces } from 'node:os'
import { join, resolve } from 'node:path'
import { Argument, Command } from 'commander'
import { cleanUp, tempFolder } from '../bench/support/cleanup.ts'
import { claudeInPlanMode } from './real-agents/plan-mode.ts'
import { codexWithTools } from './real-agents/with-tools.ts'

const packages = ['@anthropic-ai/claude-code@2.1.358', '@openai/codex@0.177.4']
const scenarios = { claude: claudeInPlanMode, codex: codexWithTools }

const program = new Command('npm run real-agents --')
  .addArgument(new Argument('[scenario...]', 'all, unless some are named').choices(Object.keys(scenarios)))
  .option('--agents <folder>', 'install the agents here and keep them, or use those that npm has put here')
  .parse()
const folder = resolve(program.opts().agents ?? tempFolder())
const programs = join(folder, 'node_modules', '.bin')
process.once('SIGINT', () => cleanUp().finally(() => process.exit(130)))

const isOffline = Object.values(networkInterfaces()).every((addresses) => addresses?.every(({ internal }) => internal))
const isReady =
  existsSync(programs) ||
  run('npm', 'install', '--no-audit', '--no-fund', '--loglevel=error', '--prefix', folder, ...packages)
if (isReady && isOffline) await runScenarios()
else if (isReady) restartOffline()
await cleanUp()

/** Runs this script again in a network that has only loopback, so that no agent can reach its maker. */
function restartOffline(): void {
  const asUser = process.getuid?.() === 0 ? [] : ['--map-current-user', '--keep-caps']
  const again = [process.execPath, ...process.execArgv, process.argv[1] ?? '', '--agents', folder, ...program.args]
  run(
    'unshare',
    '--net',
    ...asUser,
    'sh',
    '-c',
    'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"',
    'sh',
    ...again,
  )
}

async function runScenarios(): Promise<void> {
  for (const [name, scenario] of Object.entries(scenarios)) {
    if (program.args.length > 0 && !program.args.includes(name)) continue
    console.log(`\n${name}`)
    try {
      await scenario(programs)
    } catch (error) {
      console.error('  FAILED', error)
      process.exitCode = 1
    }
  }
}

function run(command: string, ...args: string[]): boolean {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' })
  if (error) console.error(`Cannot run ${command}: ${error.message}`)
  if (status !== 0) process.exitCode = 1
  return status === 0
}
