# One suite, built twice: for the emulator, and for a GPU.
warpfit_sources(sources .)
warpfit_sources(emulated_sources emulated)
warpfit_sources(hardware_sources hardware)

warpfit_test(warpfit-emulated-tests LABEL emulated SOURCES ${sources} ${emulated_sources}
             LIBRARIES warpfit_emulated warpfit_public_calls)
# It includes the CUDA backend's headers, which include the kernels'.
set_property(SOURCE emulated/graph_capture_test.cpp PROPERTY INCLUDE_DIRECTORIES
             ${PROJECT_SOURCE_DIR})

# Linked to the library's objects, so that tests reach the backends as well as the public API.
# They take turns, because some fill half of the GPU's memory.
warpfit_test(warpfit-gpu-tests LABEL gpu PROPERTIES RESOURCE_LOCK gpu
             SOURCES ${sources} ${hardware_sources} ../support/linked_cuda_module.cpp
             LIBRARIES warpfit_core warpfit_cuda warpfit_public_calls CUDA::cudart)

add_test(NAME cpu.cmake.DetectGpus
         COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/detect_gpus_test.cmake)
set_tests_properties(cpu.cmake.DetectGpus PROPERTIES LABELS cpu)
