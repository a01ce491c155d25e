import { expect, test } from 'vitest'
import { networkProblem } from './reach.ts'

test.each([
  ['ENOTFOUND', 'dns_failure'],
  ['EAI_AGAIN', 'dns_failure'],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'tls_untrusted'],
  ['ERR_TLS_CERT_ALTNAME_INVALID', 'tls_untrusted'],
  ['ETIMEDOUT', 'connection_failed'],
])('%s is shown as %s', (errorCode, code) => expect(networkProblem(errorCode)).toBe(code))
