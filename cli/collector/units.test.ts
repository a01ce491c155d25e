import { expect, test } from 'vitest'
import { unitFor } from './units.ts'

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
