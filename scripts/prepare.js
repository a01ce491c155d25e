// Brings a fresh clone to where it can run: npm packages, system programs, a build. It needs only Node.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { findOnPath, installCommand } from '../db/embedded/install-command.js'
import { findChromium } from './chromium.js'

/** @typedef {import('../db/embedded/install-command.js').Program} Program */

process.chdir(fileURLToPath(new URL('..', import.meta.url)))
const purpose = process.argv[2] ?? 'build'

if (process.platform === 'win32' && ['start', 'test', 'bench'].includes(purpose)) {
  console.error("Planhouse's server needs Linux or macOS. On Windows, use WSL 2 or the container: see docs/deploy.md.")
  process.exit(1)
}

/** @type {Record<string, Program[]>} */
const programsFor = {
  start: ['postgresql'],
  test: ['postgresql', 'chromium'],
  bench: ['postgresql', 'chromium', 'wrk'],
}
const sources = [
  'protocol',
  'db',
  'server',
  'exporters',
  'agents',
  'client',
  'collector',
  'langfuse-exporter',
  'otlp-exporter',
  'cli',
  'web',
  'scripts',
  'package.json',
  'package-lock.json',
]

// No package here needs its install script. The last two undo flags that an outer npm hands down.
const npmFlags = '--ignore-scripts --no-audit --no-fund --no-global --no-dry-run'
// npm runs this at the end of its own install, as when Planhouse is a git dependency.
const isAfterInstall = ['ci', 'install'].includes(process.env.npm_command ?? '')
const hasBuildTools = existsSync('node_modules/vite')
const omitsBuildTools = isAfterInstall && !hasBuildTools

if (omitsBuildTools && !isBuildStale()) process.exit()
installPackages()
if (purpose === 'packages') process.exit()
for (const program of programsFor[purpose] ?? []) if (!isInstalled(program)) install(program)
if (purpose === 'build' || isBuildStale()) run('node --import tsx scripts/build.ts')
if (omitsBuildTools) run(`npm prune --omit=dev --no-save ${npmFlags}`)

function installPackages() {
  const stamp = 'node_modules/.planhouse-lock'
  const lockHash = createHash('sha256').update(readFileSync('package-lock.json')).digest('hex')
  const isStamped = existsSync(stamp) && readFileSync(stamp, 'utf8') === lockHash
  if (!hasBuildTools || !(isStamped || isAfterInstall)) {
    console.error('Installing npm packages.')
    run(`npm ci --include=dev ${npmFlags}`)
  }
  writeFileSync(stamp, lockHash)
}

/**
 * @param {Program} program
 * @returns {boolean}
 */
function isInstalled(program) {
  if (program === 'chromium') return Boolean(findChromium())
  if (program === 'wrk') return Boolean(findOnPath('wrk'))
  const probe = spawnSync(process.execPath, ['--import', 'tsx', 'scripts/has-postgres.ts', purpose], {
    stdio: 'inherit',
  })
  return probe.status === 0
}

/** @param {Program} program */
function install(program) {
  const command = installCommand(program)
  if (!command) {
    console.error(`This needs ${program}. Install it with your system's package manager, then try again.`)
    process.exit(1)
  }
  console.error(`This needs ${program}, which is not installed. Installing it now:\n  ${command}`)
  run(command)
}

/** @returns {boolean} */
function isBuildStale() {
  const builtAt = statSync('dist/planhouse.js', { throwIfNoEntry: false })?.mtimeMs ?? 0
  const files = sources.flatMap((source) =>
    statSync(source).isFile()
      ? [source]
      : readdirSync(source, { recursive: true }).map((name) => join(source, `${name}`)),
  )
  return files.some((file) => statSync(file).mtimeMs > builtAt)
}

/** @param {string} command */
function run(command) {
  // Its output goes to stderr: stdout belongs to the server's log.
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' }
  if (spawnSync(command, { shell: true, stdio: ['inherit', 2, 2], env }).status === 0) return
  console.error(`Failed: ${command}`)
  process.exit(1)
}
