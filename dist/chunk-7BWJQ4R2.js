import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{e as o}from"./chunk-IJFABJGE.js";function a({exitCode:r,stderr:i}){let n=i.split(`
`).map(t=>t.trim()),e=n.find(t=>/^\w*error\b/i.test(t))??n.findLast(Boolean);return`it exited${r===void 0?"":` with code ${r}`}${e?`: ${e.slice(0,300)}`:""}`}function l(r,i,n){let e=new AbortController,t=setTimeout(()=>e.abort(new Error(`it did not answer within ${i/1e3} s`)),i);return o(o(r,n),e.signal).finally(()=>clearTimeout(t))}export{a,l as b};
