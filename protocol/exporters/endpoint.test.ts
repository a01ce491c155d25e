import { expect, test } from 'vitest'
import { canonicalEndpoint } from './endpoint.ts'

test.each([
  ['https://a.example/', '/api/public', 'https://a.example'],
  ['https://a.example/lf/api/public', '/api/public', 'https://a.example/lf'],
  ['https://a.example/api/public/otel/', '/api/public', 'https://a.example'],
  ['https://a.example/api/publicity', '/api/public', 'https://a.example/api/publicity'],
  ['https://api/public/', '/api/public', 'https://api/public'],
  ['https://a.example/api/public/hook//', undefined, 'https://a.example/api/public/hook'],
])('%s with the API path %s is the place %s', (endpoint, apiPath, place) => {
  expect(canonicalEndpoint(endpoint, apiPath)).toBe(place)
})
