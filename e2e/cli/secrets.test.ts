import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createLaptop, serve } from '../support/processes.ts'
import { answering } from '../support/terminal.ts'

const server = await serve()
const [named, bare] = ['q7Lx9afM05qZt3Kb', 'Zk3v8Qw1Xr7Tn5Yb2Hd6']

function laptopWith(text) {
  const laptop = createLaptop()
  writeFileSync(join(laptop.cwd, '.env'), `MAILER=${bare}\n`)
  writeFileSync(join(laptop.cwd, 'plan.md'), text)
  return laptop
}

test('share names each likely secret by its line, without its value', async () => {
  const laptop = laptopWith(`---\nstatus: draft\n---\n# Deploy\n\nAPI_TOKEN=${named}\n\nThen send ${bare}.\n`)
  const { stderr, code } = await laptop.run('share', 'plan.md', '--server', server.url)
  expect(stderr).toMatch(/2 likely secrets.*\n +line 6 +API_TOKEN.*\n +line 8 +MAILER in \.env/)
  expect([code, stderr.includes(named), stderr.includes(bare)]).toEqual([0, false, false])
})

test('at a terminal, share and push upload a likely secret only after a yes', async () => {
  const laptop = laptopWith(`# Deploy\n\npassword: ${named}\n`)
  const share = `share plan.md --server ${server.url}`
  expect(await answering('n', laptop, share)).toBe(1)
  expect(await laptop.json('list')).toEqual([])
  expect(await answering('y', laptop, share)).toBe(0)
  writeFileSync(join(laptop.cwd, 'plan.md'), `# Deploy\n\nSend ${bare}.\n`)
  expect(await answering('n', laptop, 'push plan.md')).toBe(1)
  expect(await laptop.json('list')).toMatchObject([{ revision: 1 }])
})

test('the text of an SVG image is searched too', async () => {
  const laptop = laptopWith('# Deploy\n\n![Run](run.svg)\n')
  writeFileSync(join(laptop.cwd, 'run.svg'), `<svg>\n<text>$ export API_TOKEN=${named}</text></svg>`)
  const { stderr } = await laptop.run('share', 'plan.md', '--server', server.url)
  expect(stderr).toMatch(/1 likely secret.*\n +run\.svg, line 2 +API_TOKEN/)
})
