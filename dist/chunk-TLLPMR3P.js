import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{Sc as s}from"./chunk-IJFABJGE.js";import{a as p}from"./chunk-LM3MPZUU.js";import{e as c}from"./chunk-7SUFPW6A.js";var a=c(p(),1);var n=16e3;async function l(r,i){if(r.length<=n)return r;let t=`/tmp/errand-${(0,a.randomBytes)(4).toString("hex")}.txt`;await i.write(t,Buffer.from(r));let o=r.lastIndexOf(`
`,n),e=r.slice(0,o>n/2?o:n);return`${e}
[cut at line ${e.split(`
`).length}; all ${s(r.length)} characters are in ${t}]`}export{l as a};
