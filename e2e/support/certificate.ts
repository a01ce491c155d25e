import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { tempFolder } from './cleanup.ts'

/** The paths of a new key and its self-signed certificate, for one name such as `DNS:localhost`. */
export function selfSigned(name = 'IP:127.0.0.1') {
  const folder = tempFolder()
  const [key, cert] = [join(folder, 'privkey.pem'), join(folder, 'fullchain.pem')]
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test'.split(' ')
  const names = ['-addext', `subjectAltName=${name}`]
  execFileSync('openssl', [...request, ...names, '-keyout', key, '-out', cert], { stdio: 'ignore' })
  return { folder, key, cert }
}
