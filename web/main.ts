document.body.append('Planhouse')
