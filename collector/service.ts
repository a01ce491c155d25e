// The files and commands that make "planhouse collect" a service of the user's login.
import { spawnSync } from 'node:child_process'
import { mkdir, rm } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { writeAtomically } from '../client/atomic-file.ts'
import { lastingPath } from '../client/lasting-path.ts'
import { Failure, messageOf } from '../protocol/errors.ts'

export interface ServiceJob {
  command: string[]
  env: Record<string, string>
  /** It is used if the service manager keeps no log of its own. */
  logFile: string
}

export interface Unit {
  path: string
  text: string
  manager: string
  /** Each item holds the arguments for one run of the manager. */
  start: string[][]
  /** How many times a failed start is tried, half a second apart. */
  startTries: number
  /** It fails if the service is not running. */
  stop: string[]
  showLog: string
}

export async function installService(unit: Unit): Promise<void> {
  await mkdir(dirname(unit.path), { recursive: true })
  // The file is private, because a proxy's URL can hold a password.
  await writeAtomically(unit.path, unit.text, 0o600)
  // A running collector would go on with its old command line.
  manage(unit, unit.stop)
  for (const words of unit.start) {
    let cause = manage(unit, words)
    for (let tries = 1; cause && tries < unit.startTries; tries++) {
      await sleep(500)
      cause = manage(unit, words)
    }
    if (!cause) continue
    throw new Failure(
      'service_failed',
      `Wrote ${unit.path}, but "${unit.manager} ${words.join(' ')}" failed: ${cause}\n` +
        'Run this again from a login session, or keep "planhouse collect" running in some other way.',
    )
  }
}

/** Resolves to the reason why the service could not be stopped, if it could not. */
export async function removeService(unit: Unit): Promise<string | undefined> {
  const cause = manage(unit, unit.stop)
  await rm(unit.path)
  return cause
}

/** Runs the service manager, and returns the reason if it fails. */
function manage({ manager }: Unit, words: string[]): string | undefined {
  const { error, status, stderr } = spawnSync(manager, words, { encoding: 'utf8' })
  if (error) return messageOf(error)
  return status === 0 ? undefined : stderr.trim() || `exit code ${status}`
}

export function unitFor(
  platform: string,
  given: ServiceJob,
  user: { home: string; id: number; env: NodeJS.ProcessEnv },
): Unit {
  const job = { ...given, command: given.command.map(lastingPath) }
  if (platform === 'linux') return systemdUnit(job, user.env.XDG_CONFIG_HOME || join(user.home, '.config'))
  if (platform === 'darwin') return launchdAgent(job, user.home, user.id)
  throw new Failure(
    'no_service_manager',
    'Services need systemd or launchd. Start "planhouse collect" at login instead.',
  )
}

function systemdUnit({ command, env }: ServiceJob, configFolder: string): Unit {
  const name = 'planhouse-collect.service'
  // systemd reads JSON's escapes as C escapes, and expands % everywhere and $ in a command's arguments.
  const quote = (text: string): string => JSON.stringify(text).replaceAll('%', '%%')
  const words = command.map((word, index) => quote(index === 0 ? word : word.split('$').join('$$')))
  const text = `[Unit]
Description=Send the chosen projects' usage to Planhouse

[Service]
ExecStart=${words.join(' ')}
Environment=${Object.entries(env)
    .map((entry) => quote(entry.join('=')))
    .join(' ')}
Restart=on-failure
RestartSec=60
Nice=10

[Install]
WantedBy=default.target
`
  return {
    path: join(configFolder, 'systemd', 'user', name),
    text,
    manager: 'systemctl',
    start: [
      ['--user', 'daemon-reload'],
      ['--user', 'enable', '--now', name],
    ],
    startTries: 1,
    stop: ['--user', 'disable', '--now', name],
    showLog: `journalctl --user -u ${name}`,
  }
}

function launchdAgent({ command, env, logFile }: ServiceJob, home: string, userId: number): Unit {
  const label = 'planhouse.collect'
  const path = join(home, 'Library', 'LaunchAgents', `${label}.plist`)
  const string = (text: string): string =>
    `<string>${text.replace(/[&<>]/g, (it) => `&#${it.charCodeAt(0)};`)}</string>`
  const variables = Object.entries(env).map(([name, value]) => `<key>${name}</key>${string(value)}`)
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0">
<dict>
  <key>Label</key>${string(label)}
  <key>ProgramArguments</key><array>${command.map(string).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>60</integer>
  <key>ProcessType</key><string>Background</string>
  <key>StandardErrorPath</key>${string(logFile)}
</dict>
</plist>
`
  return {
    path,
    text,
    manager: 'launchctl',
    start: [['bootstrap', `gui/${userId}`, path]],
    // `bootout` returns before the job is gone, and until then `bootstrap` fails.
    startTries: 20,
    stop: ['bootout', `gui/${userId}/${label}`],
    showLog: `tail -f ${logFile}`,
  }
}
