import { createHash } from 'node:crypto'
import type { Plugin } from 'vite'

/** Puts a page's script and style inside it, under a policy that allows those two and no request at all. */
export function selfContained(): Plugin {
  return {
    name: 'self-contained',
    enforce: 'post',
    config: () => ({ build: { modulePreload: false, rolldownOptions: { output: { codeSplitting: false } } } }),
    generateBundle: {
      order: 'post',
      handler(_, bundle) {
        const take = (extension: string): string => {
          const [name = '', file] = Object.entries(bundle).find(([name]) => name.endsWith(extension)) ?? []
          if (!file) throw new Error(`The page has no ${extension} file`)
          delete bundle[name]
          return file.type === 'chunk' ? file.code : String(file.source)
        }
        // Inside a script element, HTML gives these a meaning.
        const script = take('.js').replace(/<(?=\/?script|!--)/gi, '\\x3C')
        const style = take('.css')
        const hashOf = (text: string): string => `'sha256-${createHash('sha256').update(text).digest('base64')}'`
        const policy = `default-src 'none'; script-src ${hashOf(script)}; style-src ${hashOf(style)}; img-src data:; base-uri 'none'; form-action 'none'`
        for (const file of Object.values(bundle)) {
          if (file.type !== 'asset' || !file.fileName.endsWith('.html')) continue
          file.source = String(file.source)
            .replace('<title>', `<meta http-equiv="Content-Security-Policy" content="${policy}">\n    <title>`)
            .replace(/<link rel="stylesheet"[^>]*>/, () => `<style>${style}</style>`)
            .replace(/<script type="module"[^>]*>/, () => `<script type="module">${script}`)
        }
      },
    },
  }
}
