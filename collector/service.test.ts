import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../e2e/support/cleanup.ts'
import { installService, unitFor } from './service.ts'

const job = { command: ['/opt/my node', '/a "b"/50%/$HOME/<&>'], env: { PLANHOUSE_HOME: '/h/$x 1%' }, logFile: '/log' }
const user = { home: '/home/ada', id: 501, env: {} }

test('systemd takes each path as it is written', () => {
  const { text } = unitFor('linux', job, user)
  expect(text).toContain(String.raw`ExecStart="/opt/my node" "/a \"b\"/50%%/$$HOME/<&>"`)
  expect(text).toContain('Environment="PLANHOUSE_HOME=/h/$x 1%%"')
})

test('launchd takes each path as it is written', () => {
  const { path, text, start } = unitFor('darwin', job, user)
  expect(text).toContain('<string>/opt/my node</string><string>/a "b"/50%/$HOME/&#60;&#38;&#62;</string>')
  expect(path).toBe('/home/ada/Library/LaunchAgents/planhouse.collect.plist')
  expect(start).toEqual([['bootstrap', 'gui/501', path]])
})

test.each([
  ['/opt/homebrew/Cellar/node/24.1.0/bin/node', '/opt/homebrew/opt/node/bin/node'],
  ['/usr/local/Cellar/node@22/22.16.0_1/bin/node', '/usr/local/opt/node@22/bin/node'],
])("Homebrew's %s is named by the link that outlasts an upgrade", (versioned, linked) => {
  expect(unitFor('darwin', { ...job, command: [versioned] }, user).text).toContain(`<string>${linked}</string>`)
})

test('launchd is asked again while the earlier service is still going away', async () => {
  const home = tempFolder()
  const [manager, calls] = [join(home, 'launchctl'), join(home, 'calls')]
  const failsOnce = `echo $1 >> ${calls}; [ $1 = bootout ] || [ $(grep -c bootstrap ${calls}) -gt 1 ] || exit 5`
  writeFileSync(manager, `#!/bin/sh\n${failsOnce}\n`, { mode: 0o755 })
  const unit = unitFor('darwin', job, { ...user, home })
  await installService({ ...unit, manager })
  expect(readFileSync(calls, 'utf8')).toBe('bootout\nbootstrap\nbootstrap\n')
  expect(statSync(unit.path).mode & 0o777).toBe(0o600)
})
