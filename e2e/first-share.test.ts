import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createLaptop, serve } from './support/processes.ts'

test('a file shared on one laptop can be pulled on another', async () => {
  const [server, ada, ben] = [await serve(), createLaptop(), createLaptop()]
  writeFileSync(join(ada.cwd, 'plan.md'), '# Move the queue\n\nFirst drain it.\n')
  const { reviewerUrl } = await ada.json('share', 'plan.md', '--server', server.url)
  expect((await ben.run('pull', reviewerUrl)).stdout).toContain('Move the queue')
})
