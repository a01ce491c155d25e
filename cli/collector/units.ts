// The files and commands that make "planhouse collect" a service of the user's login.
import { join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import type { Environment } from '../config/home.ts'

export interface Job {
  command: string[]
  env: Record<string, string>
  /** For a service manager that keeps no log of its own. */
  logFile: string
}

export interface Unit {
  path: string
  text: string
  manager: string
  /** Arguments for the manager, one run each. */
  start: string[][]
  /** Fails where the service is not running. */
  stop: string[]
  showLog: string
}

export function unitFor(platform: string, job: Job, user: { home: string; id: number; env: Environment }): Unit {
  if (platform === 'linux') return systemdUnit(job, user.env.XDG_CONFIG_HOME || join(user.home, '.config'))
  if (platform === 'darwin') return launchdAgent(job, user.home, user.id)
  throw new Failure(
    'no_service_manager',
    'Services need systemd or launchd. Start "planhouse collect" at login instead.',
  )
}

function systemdUnit({ command, env }: Job, configFolder: string): Unit {
  const name = 'planhouse-collect.service'
  // systemd reads C escapes, which JSON's are, and expands % everywhere and $ in a command's arguments.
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
    stop: ['--user', 'disable', '--now', name],
    showLog: `journalctl --user -u ${name}`,
  }
}

function launchdAgent({ command, env, logFile }: Job, home: string, userId: number): Unit {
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
    stop: ['bootout', `gui/${userId}/${label}`],
    showLog: `tail -f ${logFile}`,
  }
}
