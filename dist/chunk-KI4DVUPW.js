import{createRequire as __createRequire}from"node:module";const require=__createRequire(import.meta.url);
import{c as l}from"./chunk-SC46PN7D.js";import{b as f}from"./chunk-2BTRRO3M.js";import{b as a}from"./chunk-RXAKZ4EZ.js";var y=new Map([["y","allow"],["a","always"],["n","deny"],["v","never"]]),w="[y] allow  [a] always  [n] deny  [v] never",c=`Anything else goes to the agent. A message during a turn waits for the next.
/diff    the change that is not in the working tree yet
/cancel  stop this turn, keeping what is done
/quit    leave; the conversation is saved`;function u(r,i,{paint:o,show:n,quit:m}){let s=t=>n(o("red",f(a(t)))),d=t=>n(t.length>0?l(t.toString(),o):"Every change is in the working tree: see git diff."),e=r.trim().toLowerCase();try{return e==="/quit"||e==="/exit"?m():e==="/cancel"?i.cancel():e==="/diff"?i.diff().then(d,s):e==="/help"?n(c):/^\/[a-z]+$/.test(e)?n(`There is no command ${e}. ${c}`):e&&i.send(r),!0}catch(t){return s(t),!1}}export{y as a,w as b,u as c};
