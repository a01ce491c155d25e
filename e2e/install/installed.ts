// Installs Planhouse as users do, with the machine's own npm settings and cache, and runs what was installed.
import { execFile } from 'node:child_process'
import { cpSync, writeFileSync } from 'node:fs'
import { basename, delimiter, dirname, join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { launch, outputOf, whenServing } from '../../cli/launch.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { freePort } from '../support/processes.ts'

const checkout = fileURLToPath(new URL('../..', import.meta.url))
const run = promisify(execFile)

// `npm test` hands down where its own project is.
const { npm_config_local_prefix, NODE_ENV, ...inherited } = process.env
const npmEnv = { ...inherited, npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' }

/** Runs a line that installs globally, and returns the prefix that it installed to. */
export async function installGlobally(line, npm = {}) {
  const prefix = tempFolder()
  await run('sh', ['-c', line], { cwd: prefix, env: { ...npmEnv, ...npm, npm_config_prefix: prefix } })
  // Tests start the bin through Node, so this is what shows that a shell can start it.
  await run(join(prefix, 'bin/planhouse'), ['--version'])
  return { bin: join(prefix, 'bin/planhouse'), folder: join(prefix, 'lib/node_modules/planhouse') }
}

/** Returns the variables under which `npm` is that major version, run by that Node. */
export async function npmOfVersion(major, node = process.execPath) {
  const folder = tempFolder()
  writeFileSync(join(folder, 'package.json'), '{ "private": true }')
  await run('npm', ['install', `npm@${major}`], { cwd: folder, env: npmEnv })
  // Another npm would look for the machine's settings beside its own Node.
  const globalConfig = (await run('npm', ['config', 'get', 'globalconfig'], { env: npmEnv })).stdout.trim()
  const PATH = [join(folder, 'node_modules/.bin'), dirname(node), process.env.PATH].join(delimiter)
  return { PATH, npm_config_globalconfig: globalConfig }
}

export async function packCheckout() {
  const folder = tempFolder()
  // Other tests are running the build that is there.
  const args = ['pack', '--ignore-scripts', '--json', '--pack-destination', folder]
  const [{ filename }] = JSON.parse((await run('npm', args, { cwd: checkout, env: npmEnv })).stdout)
  return join(folder, filename)
}

/** From a repository of the sources as they are now, with no build and no packages in it. */
export async function installFromGit(npm = {}) {
  const [repository, project] = [tempFolder(), tempFolder()]
  const filter = (path) => !['.git', 'node_modules', 'dist'].includes(basename(path))
  cpSync(checkout, repository, { recursive: true, filter })
  for (const args of ['init -q', 'add .', 'commit -qm sources']) {
    await run('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args.split(' ')], { cwd: repository })
  }
  writeFileSync(join(project, 'package.json'), '{ "private": true }')
  await run('npm', ['install', '--allow-git=root', `git+file://${repository}`], {
    cwd: project,
    env: { ...npmEnv, ...npm },
  })
  return { bin: join(project, 'node_modules/.bin/planhouse') }
}

/** A shell with that bin and a home of its own. */
export function shellWith({ bin }, extraEnv = {}) {
  const home = tempFolder()
  const env = { HOME: home, PLANHOUSE_HOME: join(home, '.planhouse'), ...extraEnv }
  const json = async (...args) => JSON.parse(await outputOf(launch(bin, [...args, '--json'], { cwd: home, env })))
  return { home, env, json }
}

export async function serveWith(installed, extraEnv) {
  const port = String(await freePort())
  const owner = shellWith(installed, { PLANHOUSE_PORT: port, DATABASE_URL: await createDatabase(), ...extraEnv })
  const server = launch(installed.bin, ['serve'], { cwd: owner.home, env: owner.env })
  atEnd(server.stop)
  await whenServing(server)
  return { url: `http://127.0.0.1:${port}`, owner }
}
