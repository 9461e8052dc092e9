http: {}
cameras: [{name: a, source: demo}, {name: b, source: demo}, {name: alone, source: demo}]
rigs: [{name: head, cameras: [a, b]}]