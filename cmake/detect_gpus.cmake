# Sets `result` to the architectures of this machine's GPUs, such as `86;90`. Those under 7.5 are
# left out: the driver still serves them, but nvcc 13 rejects them.
function(warpfit_detect_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                  OUTPUT_VARIABLE output RESULT_VARIABLE failed ERROR_QUIET)
  string(REGEX MATCHALL "[0-9]+[.][0-9]" capabilities "${output}")
  set(architectures "")
  foreach(capability IN LISTS capabilities)
    if(NOT failed AND capability VERSION_GREATER_EQUAL 7.5)
      string(REPLACE "." "" architecture ${capability})
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES architectures)
  set(${result} "${architectures}" PARENT_SCOPE)
endfunction()
