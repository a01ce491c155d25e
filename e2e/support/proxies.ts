import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { findOnPath } from '../../db/embedded/install-command.js'
import { tempFolder } from './cleanup.ts'

export const hasNginx = Boolean(findOnPath('nginx'))

/** A real nginx, for one test. `http` is the inside of its http block, and listens on this loopback port. */
export function startNginx(port, http) {
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  const config = `daemon off; pid nginx.pid; events {} http { access_log off; ${temporary.join(' ')}\n${http}\n}`
  return startProxy('nginx', ['-p', '.', '-c', 'config', '-e', 'error.log'], config, port)
}

/** Likewise Caddy, with these sites. */
export function startCaddy(port, sites) {
  const config = `{\nadmin off\nauto_https off\nlog {\nlevel fatal\n}\n}\n${sites}`
  return startProxy('caddy', ['run', '--adapter', 'caddyfile', '--config', 'config'], config, port)
}

async function startProxy(program, args, config, port) {
  const folder = tempFolder()
  // Started as root, nginx works as another user.
  chmodSync(folder, 0o755)
  writeFileSync(join(folder, 'config'), config)
  const child = spawn(findOnPath(program), args, { cwd: folder, env: { HOME: folder }, stdio: 'ignore' })
  const ended = once(child, 'exit')
  onTestFinished(async () => {
    child.kill()
    await ended
  })
  const isListening = async () => {
    const socket = connect(port, '127.0.0.1')
    await once(socket, 'connect').finally(() => socket.destroy())
  }
  await vi.waitFor(isListening, { timeout: 20_000 })
}
