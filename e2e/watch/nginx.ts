import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { chmodSync, writeFileSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { onTestFinished, vi } from 'vitest'
import { findOnPath } from '../../db/embedded/install-command.js'
import { tempFolder } from '../support/cleanup.ts'

export const nginx = findOnPath('nginx')

/** A real nginx on a loopback port, for one test. `server` is the inside of its one server block. */
export async function startNginx(port, server, listenOptions = '') {
  const folder = tempFolder()
  chmodSync(folder, 0o755)
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((name) => `${name}_temp_path ${name};`)
  const config = `daemon off; pid nginx.pid; events {} http {
    access_log off; ${temporary.join(' ')} proxy_cache_path cache keys_zone=replies:1m;
    server { listen 127.0.0.1:${port} ${listenOptions}; ${server} }
  }`
  writeFileSync(join(folder, 'nginx.conf'), config)
  const child = spawn(nginx, ['-p', folder, '-c', 'nginx.conf', '-e', 'error.log'], { stdio: 'inherit' })
  const ended = once(child, 'exit')
  onTestFinished(async () => {
    child.kill()
    await ended
  })
  const isListening = async () => {
    const socket = connect(port, '127.0.0.1')
    await once(socket, 'connect').finally(() => socket.destroy())
  }
  await vi.waitFor(isListening, { timeout: 10_000 })
}
