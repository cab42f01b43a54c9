import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{a as u}from"./chunk-6A4F2HQZ.js";import{a}from"./chunk-GW5HQZLZ.js";import{e as i}from"./chunk-7SUFPW6A.js";var c=i(a(),1);var g=new RegExp("[\\0-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u2028-\\u202e\\u2066-\\u2069\\ufeff]|\\p{Surrogate}","gu"),p=new RegExp(`${g.source}|[\\u200b\\u{e0000}-\\u{e007f}]`,"gu");function t(n){return(0,c.stripVTControlCharacters)(n).replace(/\r\n?|[\u2028\u2029]/g,`
`).replace(g,"")}function $(n){return n.replace(p,e=>{let r=(e.codePointAt(0)??0).toString(16).padStart(2,"0");return r.length===2?`\\x${r}`:r.length===4?`\\u${r}`:`\\u{${r}}`})}function f(n,e){let r=t(n.slice(0,e*8)).replace(/\s+/g," ").trim();return r.length<=e?r:`${t(r.slice(0,e-1)).trimEnd()}\u2026`}function h(n,e){if(n.length<=e)return t(n);let r=n.lastIndexOf(`
`,e);return t(n.slice(0,r>e/2?r:e))}function A(n,e){if(n.length<=e)return t(n);let r=h(n,Math.floor(e/3)),o=n.slice(n.length-Math.floor(e*2/3)),l=o.indexOf(`
`)+1,s=t(l<o.length/2?o.slice(l):o);return`${r}
[${u(n.length-r.length-s.length,"character")} left out]
${s}`}function b(n){return n.replaceAll("&","&amp;").replaceAll("<","&lt;").replaceAll(">","&gt;").replaceAll('"',"&quot;")}function x(n){return/^[\w./-]+$/.test(n)?n:`'${f(n,500).replaceAll("'","'\\''")}'`}export{t as a,$ as b,f as c,h as d,A as e,b as f,x as g};
