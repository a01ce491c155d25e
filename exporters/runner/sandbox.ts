import { type ChildProcess, spawn } from 'node:child_process'
import { readFile } from 'node:fs/promises'
import { resolve } from 'node:path'

const maxMemoryMegabytes = 256

const proxyVariables = ['HTTPS_PROXY', 'HTTP_PROXY', 'https_proxy', 'http_proxy']
const passedVariables = ['NODE_EXTRA_CA_CERTS', ...proxyVariables, 'NO_PROXY', 'no_proxy']

export function usesProxy(): boolean {
  return proxyVariables.some((name) => process.env[name])
}

/** Runs a script that may read `folder` and use the network, and nothing else. Its output goes nowhere. */
export function spawnSandboxed(script: string, folder: string): ChildProcess {
  const known = (flag: string): boolean => process.allowedNodeEnvironmentFlags.has(flag)
  const flags = [
    known('--permission') ? '--permission' : '--experimental-permission',
    `--allow-fs-read=${folder}`,
    // From Node 25 the network is closed unless it is opened.
    known('--allow-net') && '--allow-net',
    known('--use-env-proxy') && usesProxy() && '--use-env-proxy',
    `--max-old-space-size=${maxMemoryMegabytes}`,
  ].filter((flag) => flag !== false)
  const env = Object.fromEntries(passedVariables.map((name) => [name, process.env[name]]))
  // The process starts in another folder.
  env.NODE_EXTRA_CA_CERTS &&= resolve(env.NODE_EXTRA_CA_CERTS)
  const child = spawn(process.execPath, [...flags, script], {
    cwd: folder,
    env,
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  })
  endWithUs(child, folder)
  return child
}

/** An exporter in a busy loop would not notice that its sidecar was killed, so a shell kills it when our pipe closes. */
function endWithUs(child: ChildProcess, folder: string): void {
  if (!child.pid) return
  const script = 'trap "" INT TERM HUP; read -r _ || { kill -9 "$1"; rm -rf "$2"; }'
  const guard = spawn('sh', ['-c', script, 'sh', String(child.pid), folder], { stdio: ['pipe', 'ignore', 'ignore'] })
  guard.on('error', () => {}).stdin.on('error', () => {})
  child.on('exit', () => guard.stdin.end('\n'))
}

/** Buffers do not count against the heap's limit, so this reads the process's memory. Without /proc it says no. */
export async function isOverMemory(pid: number | undefined): Promise<boolean> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8').catch(() => '')
  return Number(/^RssAnon:\s*(\d+) kB/m.exec(status)?.[1]) > maxMemoryMegabytes * 1024
}
