import { expect, test } from 'vitest'
import { checkUrl, choosesTls } from './url.ts'

test.each([
  'postgres://ada:p%2Fw@db.example/planhouse',
  'postgres://ada:left@right#end@db.example:5432/planhouse?sslmode=require',
  'postgres://ada@[::1]:5432,other:5433/planhouse',
  'postgres:///planhouse?host=/run/postgresql&user=ada@example.com&password=left@right',
])('%s is taken', (url) => {
  expect(() => checkUrl(url)).not.toThrow()
})

test.each(['left/right', 'left@mid/right', 'left#mid/right', '123/right', 'left?right', 'left@mid/x?right=1'])(
  'the password %s is refused, and no part of it is quoted',
  (password) => {
    const check = () => checkUrl(`postgres://ada:${password}@db.example/planhouse`)
    expect(check).toThrow('%2F')
    expect(check).not.toThrow(/left|mid|right|123/)
  },
)

test('a URL that lacks its host is refused, because its password would be taken for the port', () => {
  expect(() => checkUrl('postgres://ada:secret/planhouse')).toThrow('does not have the form')
})

test('the URL and the environment may each choose how TLS is used', () => {
  const url = 'postgres://db.example/planhouse'
  expect(choosesTls(url, {})).toBe(false)
  expect(choosesTls(url, { PGSSLMODE: 'disable' })).toBe(true)
  for (const option of ['sslmode=verify-full', 'a=b&sslrootcert=ca.pem', 'ssl=true']) {
    expect(choosesTls(`${url}?${option}`, {})).toBe(true)
  }
})
