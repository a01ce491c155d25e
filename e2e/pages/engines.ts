// Drives the system's own Firefox and WebKit, which Playwright cannot: it needs builds of its own.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { WebSocket } from 'undici'
import { vi } from 'vitest'
import { findOnPath } from '../../db/embedded/install-command.js'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { freePort } from '../support/processes.ts'

const firefox = findOnPath('firefox-esr') ?? findOnPath('firefox')

/** `start` resolves to `{goto, reload, evaluate}`. `evaluate` takes an expression whose value is a string. */
export const engines = [
  { name: 'Firefox', isInstalled: Boolean(firefox), start: startFirefox },
  { name: 'WebKit', isInstalled: ['WebKitWebDriver', 'xvfb-run'].every(findOnPath), start: startWebKit },
]

/** Starts a program with a scratch home, and ends it with all its children when the test file is done. */
function startProgram(program, args, home, env) {
  const child = spawn(program, args, {
    env: { PATH: process.env.PATH, HOME: home, TMPDIR: home, DBUS_SESSION_BUS_ADDRESS: 'disabled:', ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  })
  for (const output of [child.stdout, child.stderr]) output.resume()
  // The pipes close only when the last child has ended, and has stopped writing to the home.
  const closed = once(child, 'close')
  atEnd(async () => {
    if (child.exitCode === null) process.kill(-child.pid)
    await closed
  })
}

/** The port of a proxy that refuses everything. A browser that uses it can reach only loopback. */
async function refusingProxy() {
  const proxy = createServer((socket) => socket.destroy())
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => proxy.close())
  return proxy.address().port
}

/** Speaks WebDriver BiDi, which Firefox has built in. */
async function startFirefox() {
  const [profile, port, proxyPort] = [tempFolder(), await freePort(), await refusingProxy()]
  const preferences = {
    'network.proxy.type': 1,
    'network.proxy.http': '127.0.0.1',
    'network.proxy.http_port': proxyPort,
    'network.proxy.ssl': '127.0.0.1',
    'network.proxy.ssl_port': proxyPort,
    'network.proxy.allow_bypass': false,
    'network.proxy.failover_direct': false,
    'network.dns.disabled': true,
    'network.trr.mode': 5,
    'network.captive-portal-service.enabled': false,
    'network.connectivity-service.enabled': false,
    'app.normandy.enabled': false,
    'datareporting.policy.dataSubmissionEnabled': false,
    'dom.push.connection.enabled': false,
    'extensions.update.enabled': false,
  }
  const lines = Object.entries(preferences).map(([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`)
  writeFileSync(join(profile, 'user.js'), lines.join('\n'))
  const args = ['--headless', '--no-remote', '--profile', profile, '--remote-debugging-port', String(port)]
  startProgram(firefox, args, profile, { MOZ_CRASHREPORTER_DISABLE: '1' })

  const connect = () =>
    new Promise((resolve, reject) => {
      const socket = new WebSocket(`ws://127.0.0.1:${port}/session`)
      socket.onopen = () => resolve(socket)
      socket.onerror = () => reject(new Error('Firefox is not listening'))
    })
  const socket = await vi.waitFor(connect, { timeout: 50_000, interval: 200 })
  const waiting = []
  socket.onmessage = ({ data }) => {
    const reply = JSON.parse(data)
    waiting[reply.id]?.(reply)
  }
  const call = async (method, params) => {
    const reply = await new Promise((resolve) => {
      socket.send(JSON.stringify({ id: waiting.push(resolve) - 1, method, params }))
    })
    const error = reply.message ?? reply.result.exceptionDetails?.text
    if (error !== undefined) throw new Error(`${method}: ${error}`)
    return reply.result
  }
  await call('session.new', { capabilities: {} })
  const { context } = await call('browsingContext.create', { type: 'tab' })
  return {
    goto: (url) => call('browsingContext.navigate', { context, url, wait: 'complete' }),
    reload: () => call('browsingContext.reload', { context, wait: 'complete' }),
    evaluate: async (expression) =>
      (await call('script.evaluate', { expression, target: { context }, awaitPromise: true })).result.value,
  }
}

/** Speaks classic WebDriver. WebKitGTK has no headless mode, so it gets a virtual display. */
async function startWebKit() {
  const [port, proxy] = [await freePort(), `127.0.0.1:${await refusingProxy()}`]
  const args = ['--auto-servernum', 'WebKitWebDriver', '--host=127.0.0.1', `--port=${port}`]
  startProgram('xvfb-run', args, tempFolder(), { NO_AT_BRIDGE: '1', WEBKIT_DISABLE_COMPOSITING_MODE: '1' })

  const call = async (path, body) => {
    const response = await fetch(
      `http://127.0.0.1:${port}${path}`,
      body && { method: 'POST', body: JSON.stringify(body) },
    )
    const { value } = await response.json()
    if (!response.ok) throw new Error(`${path}: ${value.error}: ${value.message}`)
    return value
  }
  await vi.waitFor(() => call('/status'), { timeout: 50_000, interval: 200 })
  const alwaysMatch = { proxy: { proxyType: 'manual', httpProxy: proxy, sslProxy: proxy, noProxy: ['127.0.0.1'] } }
  const session = `/session/${(await call('/session', { capabilities: { alwaysMatch } })).sessionId}`
  return {
    goto: (url) => call(`${session}/url`, { url }),
    reload: () => call(`${session}/refresh`, {}),
    evaluate: (expression) => call(`${session}/execute/sync`, { script: `return ${expression}`, args: [] }),
  }
}
