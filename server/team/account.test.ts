import { expect, test } from 'vitest'
import { accountOf, goesBy, isListed } from './account.ts'

const token = { iss: 'https://id.example', sub: '1' }
const lists = { oidcDomains: ['example.com'], oidcGroups: ['Plan Readers'] }
const admits = (claims, userInfo = {}, policy = lists) =>
  isListed(accountOf({ ...token, ...claims }, userInfo, 'groups'), policy)
const verified = (email) => ({ email, email_verified: true })

test('with empty lists nobody is listed', () => {
  const claims = { ...verified('ada@example.com'), groups: ['Plan Readers'] }
  expect(admits(claims)).toBe(true)
  expect(admits(claims, {}, { oidcDomains: [], oidcGroups: [] })).toBe(false)
})

test.each([
  'ada@notexample.com',
  'ada@example.com.evil.example',
  'ada@sub.example.com',
  'ada@example.com@evil.example',
])('%s is not of the domain example.com', (email) => expect(admits(verified(email))).toBe(false))

test('an address with the Kelvin sign is not the one with a "k"', () => {
  expect(accountOf({ ...token, ...verified('\u212aate@example.com') }, {}, 'groups').verifiedEmail).toBeUndefined()
})

test('an account goes by the words of its name and of its email', () => {
  const account = accountOf({ ...token, name: 'Zoë Lovelace', ...verified('zlove@example.com') }, {}, 'groups')
  const names = ['zoe', 'Zoë (2)', 'lovelace.zoe', 'zlove', 'Zoe Byron', 'Zo', 'example', '42']
  expect(names.filter((name) => goesBy(account, name))).toEqual(names.slice(0, 4))
})

test('an email is verified only by the source that gives it', () => {
  expect(admits({ email: 'ada@example.com' }, verified('ada@evil.example'))).toBe(false)
  expect(admits({ email: 'ada@example.com', email_verified: 'false' })).toBe(false)
  expect(admits({}, { email: 'ADA@example.com', email_verified: 'true' })).toBe(true)
})

test('a private Google account under a work address does not count as of that domain', () => {
  const google = { iss: 'https://accounts.google.com', ...verified('ada@example.com') }
  expect([admits(google), admits({ ...google, hd: 'example.com' })]).toEqual([false, true])
})

test('a group must match whole, in a list or alone', () => {
  const groups = ['Plan Readers', ['x', 'Plan Readers'], 'Former Plan Readers', ['plan readers']]
  expect(groups.map((groups) => admits({ groups }))).toEqual([true, true, false, false])
})

test('a name that could not be shown gives way to the email', () => {
  expect(accountOf({ ...token, name: 'A\u202eda', ...verified('ada@example.com') }, {}, 'groups').name).toBe(
    'ada@example.com',
  )
})
