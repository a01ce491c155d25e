import { expect, test } from 'vitest'
import { isExposed } from './exposure.ts'

test('a token is exposed on plain HTTP to anywhere but this machine', () => {
  const safe = ['https://plans.example', 'http://localhost:8080', 'http://127.0.0.2/x', 'http://[::1]:1']
  const exposed = ['http://plans.example', 'http://10.0.0.1', 'http://127.0.0.1.example', 'http://localhost.example']
  expect([...safe, ...exposed].filter(isExposed)).toEqual(exposed)
})
